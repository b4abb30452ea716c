source: wine
