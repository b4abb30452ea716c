_target_: chemobench.methods.SIMCA
n_components: 2
alpha: 0.05
target_class: null  # a model for each class
_auto_:
  n_components: [10, 9, 8, 7, 6, 5, 4, 3, 2, 1]  # of equally sensitive models, the most complex is the most specific
_about_:
  title: soft independent modelling of class analogy (SIMCA)
  cite: [wold1976, jackson1979]
