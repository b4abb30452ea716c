_about_:
  title: no scaling
