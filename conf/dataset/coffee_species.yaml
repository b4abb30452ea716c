source: coffee_species
