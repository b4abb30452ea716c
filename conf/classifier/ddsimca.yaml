defaults: [simca, _self_]
_target_: chemobench.methods.DDSIMCA
estimates: moments
_about_:
  title: data-driven SIMCA
  cite: [pomerantsev2014, rodionova2016]
