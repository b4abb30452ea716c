_target_: chemobench.methods.PQN
_about_:
  title: probabilistic quotient normalisation
  cite: [dieterle2006]
