source: pectin
