description: Common methods, with and without a reducer, on the same splits.

dataset: [wine, coffee_origin, vegetable_oils]
reducer: [none, pca]
validation: holdout
validation.repeats: 20

# Whichever of these suits the target: your own file may hold classes or a number.
task: auto
classifier: [lda, lda_shrinkage, plsda, knn, svm, cart, rf]
regressor: [ols, pls, ridge, knn, rf]
