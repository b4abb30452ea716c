"""From a data set to a report and a saved model. It writes into ./tour."""

import chemobench as cb

# Sixty FTIR spectra of coffee. For your own: cb.load("spectra.csv", target="origin").
coffee = cb.load("coffee_origin")

results = cb.benchmark(
    coffee,
    preprocess=["none", "snv", "snv+savgol1"],
    classifier=["plsda", "lda_shrinkage", "knn"],
    overrides=["classifier.n_components=auto", "validation.repeats=30"],  # chosen inside each split
    permutations=199,
    store="tour/mlruns",
)
table = results.table.sort_values("balanced_accuracy", ascending=False)
print(table[["preprocess", "model", "balanced_accuracy", "kappa", "permutation_p"]].to_string(index=False))

# Which differences are real, with tables, figures and a methods paragraph for a manuscript.
print("Report:", results.report("tour/report"))

# The best cell, fitted to all rows. Predictions of its own training rows say nothing of its quality.
results.fit().save("tour/coffee.skops")
print(cb.load_model("tour/coffee.skops").predict(coffee).head())
