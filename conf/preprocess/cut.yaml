_target_: chemobench.methods.RangeCut
start: null  # in the axis's own unit
end: null
keep: inside
_about_:
  title: a cut of the spectral range
