_target_: chemobench.methods.DropOneSelector
alpha: 0.05
_about_:
  title: backward selection by partial Wilks' lambda
