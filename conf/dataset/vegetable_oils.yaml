source: vegetable_oils
