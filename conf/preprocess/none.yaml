_about_:
  title: no preprocessing
