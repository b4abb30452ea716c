_about_:
  title: no reduction
