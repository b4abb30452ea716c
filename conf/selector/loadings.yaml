_target_: chemobench.methods.LoadingSelector
threshold: 0.4
n_components: 2
loading: correlation
_about_:
  title: selection by principal component loadings
