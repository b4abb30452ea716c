description: >-
  Adulteration from spectra, after "Redundancy Analysis to Reduce the High-Dimensional Near-Infrared Spectral
  Information to Improve the Authentication of Olive Oil": PCA against RDA factors, with RDA's fair rivals.

# The study reads two columns: `adulterant_pct`, from 0 to 100, and `adulterant`. If yours have other names,
# say --target COLUMN for the first and --role adulterant=COLUMN for the second.
target_role: adulterant_pct
dataset: oils_simulated
preprocess: savgol+savgol1
validation: holdout
audit: true

grids:
  # The percentage of olive oil
  - part: percentage
    dataset.target: adulterant_pct
    dataset.remainder_of: 100
    reducer: [pca, rda]
    regressor: ols
  - part: percentage_rivals
    title: 10 PCs → ols
    dataset.target: adulterant_pct
    dataset.remainder_of: 100
    reducer: pca
    reducer.n_components: 10
    regressor: ols
  - part: percentage_rivals
    title: shuffled rda → ols
    dataset.target: adulterant_pct
    dataset.remainder_of: 100
    reducer: rda
    reducer.shuffle: true
    regressor: ols
  - part: percentage_rivals
    dataset.target: adulterant_pct
    dataset.remainder_of: 100
    regressor: pls
    regressor.n_components: 10
    audit: false

  # The type of pure oil
  - part: pure
    dataset.target: adulterant
    dataset.where: adulterant_pct in 0,100
    reducer: [pca, rda]
    classifier: lda
  - part: pure
    dataset.target: adulterant
    dataset.where: adulterant_pct in 0,100
    reducer: [pca, rda]
    classifier: [cart, knn, svm, rf]
    importance: 0
    audit: false
  - part: pure_rivals
    title: 10 PCs → lda
    dataset.target: adulterant
    dataset.where: adulterant_pct in 0,100
    reducer: pca
    reducer.n_components: 10
    classifier: lda
  - part: pure_rivals
    title: shuffled rda → lda
    dataset.target: adulterant
    dataset.where: adulterant_pct in 0,100
    reducer: rda
    reducer.shuffle: true
    classifier: lda
  - part: pure_rivals
    dataset.target: adulterant
    dataset.where: adulterant_pct in 0,100
    reducer: pls
    classifier: lda

  # The level of the blend, within each adulterant
  - part: level
    dataset.target: adulterant_pct
    dataset.where: adulterant_pct>0
    dataset.per: adulterant
    reducer: [pca, rda]
    classifier: lda
  - part: level
    dataset.target: adulterant_pct
    dataset.where: adulterant_pct>0
    dataset.per: adulterant
    reducer: [pca, rda]
    classifier: [cart, knn, svm, rf]
    importance: 0
    audit: false
  - part: level_rivals
    title: 10 PCs → lda
    dataset.target: adulterant_pct
    dataset.where: adulterant_pct>0
    dataset.per: adulterant
    reducer: pca
    reducer.n_components: 10
    classifier: lda
  - part: level_rivals
    title: shuffled rda → lda
    dataset.target: adulterant_pct
    dataset.where: adulterant_pct>0
    dataset.per: adulterant
    reducer: rda
    reducer.shuffle: true
    classifier: lda
  - part: level_rivals
    dataset.target: adulterant_pct
    dataset.where: adulterant_pct>0
    dataset.per: adulterant
    reducer: pls
    classifier: lda

outputs:
  - {kind: spectra, part: percentage, by: adulterant, highest: adulterant_pct}  # the paper's Figure 1
  - {kind: pca_variance, part: percentage}
  - {kind: rda, part: percentage, reducer: rda, colour: adulterant, marker: adulterant_pct}  # Figure 2
  - {kind: regression_metrics}
  - {kind: split_series, part: percentage}  # Figure 3
  - {kind: predicted}
  - {kind: error_by_level}
  - {kind: detection_limit, blank: 100}
  - {kind: reducer_figure, part: pure, heading: The type of pure oil}  # Figure 4
  - {kind: reducer_tables, part: level, heading: The level of the blend}  # Tables 1 to 4
  - {kind: rivals, model: [ols, pls, lda], against: rda}
