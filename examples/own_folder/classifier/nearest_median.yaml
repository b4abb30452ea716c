_target_: lab_methods.NearestMedian
power: 1
_auto_:
  power: [1, 2]
_about_:
  title: the nearest class median
