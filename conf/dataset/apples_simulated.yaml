source: apples_simulated
