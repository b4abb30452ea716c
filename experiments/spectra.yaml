description: Which preprocessing and model suit these spectra? Component counts are chosen inside each split.

dataset: tecator
preprocess: [none, snv, msc, emsc, snv+detrend, asls, savgol1, savgol2, snv+savgol1, snv+savgol2]
scale: center
validation: holdout
validation.repeats: 20
# A search ranks its cells. Run the winner again for its permutation test and importances.
permutations: 0
importance: 0

# Whichever of these suits the target: your own file may hold classes or a number.
task: auto
grids:
  - classifier: plsda
    classifier.n_components: auto
    regressor: pls
    regressor.n_components: auto
  - classifier: [lda_shrinkage, svm_tuned]
    regressor: svr_tuned
