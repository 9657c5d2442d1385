name: doublet
machine: doublet
vocs:
  variables: {Q1: [-15, 15], Q2: [-15, 15]}
  objectives: {size: MINIMIZE}
formulas: {size: size_x + size_y}
budget: 60
settle: 0.05
