_target_: sklearn.tree.DecisionTreeClassifier
max_depth: null
min_samples_leaf: 1
_about_:
  title: a classification tree
  cite: [breiman1984]
