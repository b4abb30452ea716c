defaults: [savgol, _self_]
deriv: 2
_about_:
  title: the Savitzky-Golay second derivative
