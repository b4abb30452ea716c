source: coffee_origin
