_target_: chemobench.methods.CenteredLogRatio
_about_:
  title: the centred log-ratio
  cite: [aitchison1982]
