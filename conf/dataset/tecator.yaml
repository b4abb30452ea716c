source: tecator
