_about_:
  title: no selection
