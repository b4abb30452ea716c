_target_: chemobench.methods.ANOVASelector
alpha: 0.05
_about_:
  title: selection by one-way ANOVA
