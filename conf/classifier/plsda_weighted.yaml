defaults: [plsda, _self_]
balanced: true
_about_:
  title: partial least squares discriminant analysis with class-weighted centring
