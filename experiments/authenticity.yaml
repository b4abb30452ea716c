description: Is a sample what its label says? Each class is modelled from its own rows alone, so a sample may fit none.

# With --target-class NAME, only that class is modelled.
dataset: [wine, olive_italy]
classifier: [simca, ddsimca]
classifier.n_components: [2, auto]
validation: holdout
validation.repeats: 50
