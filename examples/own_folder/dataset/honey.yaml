source: honey_simulated.csv  # beside this file
target: flower
