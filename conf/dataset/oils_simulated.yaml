source: oils_simulated
