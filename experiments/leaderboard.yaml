description: The main methods on every bundled real data set, all on the same splits.

dataset: [wine, olive_italy, vegetable_oils, coffee_origin, coffee_species, pectin, tecator]
validation: holdout
validation.repeats: 20
permutations: 0
importance: 0

task: auto
grids:
  - classifier: [majority, lda, lda_shrinkage, logistic, knn_tuned, svm, svm_tuned, cart, rf, gradient_boosting]
    regressor: [ols, knn, svr, svr_tuned, rf]
  - classifier: [plsda, sparse_plsda]
    classifier.n_components: auto
    regressor: [pls, ridge]
    regressor.n_components: auto
    regressor.alpha: auto
  - reducer: pca_tuned
    classifier: [lda, qda]
    regressor: ols
