_target_: sklearn.dummy.DummyClassifier
strategy: most_frequent
_about_:
  title: the majority class
