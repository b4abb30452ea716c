_target_: chemobench.methods.VIFSelector
threshold: 5.0
_about_:
  title: selection by variance inflation factor
