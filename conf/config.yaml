# What a sweep uses for whatever it does not name.
dataset: wine
preprocess: none
scale: autoscale
selector: none
reducer: none
validation: holdout

seed: 42
permutations: auto
importance: 10
audit: false

jobs: -1
figures: auto
report: auto
backend: local
scheduler: null
name: chemobench
