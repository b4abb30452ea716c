source: olive_italy
