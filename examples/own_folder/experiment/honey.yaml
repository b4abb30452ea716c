description: Our nearest-median rule against LDA, on simulated honeys.
dataset: honey
preprocess: [none, yeo_johnson]
classifier: [nearest_median, lda]
validation.repeats: 20
