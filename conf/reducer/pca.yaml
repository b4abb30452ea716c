_target_: chemobench.methods.PCA
n_components: 3
_about_:
  title: principal component analysis
  cite: [wold1987]
