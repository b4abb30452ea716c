defaults: [savgol, _self_]
deriv: 1
_about_:
  title: the Savitzky-Golay first derivative
