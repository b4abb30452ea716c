description: >-
  Origin from elemental profiles, after "Evaluating LDA and PLS-DA Algorithms for Food Authentication":
  screening, then four models whose variables are selected inside each fold.

dataset: {source: apples_simulated, target: [country, district]}
preprocess: log
selector: anova
validation: [loo, holdout]  # as in the paper, and the splits on which the models can be compared
importance: 1000
audit: true

grids:
  - {title: LDA, classifier: lda}
  - {title: LDA-sub, classifier: lda, selector: anova+loadings+drop_one, selector.min_classes: 3}
  - {title: PLS-DA, classifier: plsda}
  - {title: PLS-DAw, classifier: plsda_weighted}

outputs:
  - {kind: screening}
  - {kind: pca_variance}
  - {kind: pca_biplot}
  - {kind: selection}
  - {kind: class_metrics}  # the paper's Tables 1 and 3
  - {kind: importance}  # Tables 2 and 4
  - {kind: canonical_correlations}
  - {kind: pls_fit}
  - {kind: scores}
  - {kind: permutation_plot}
