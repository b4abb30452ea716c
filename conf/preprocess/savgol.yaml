_target_: chemobench.methods.SavitzkyGolay
window_length: 11
polyorder: 2
_about_:
  title: Savitzky-Golay smoothing
  cite: [savitzky1964]
