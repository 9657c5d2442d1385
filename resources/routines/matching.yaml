name: matching
machine: matching
vocs:
  variables: {Q1: [-15, 15], Q2: [-15, 15], Q3: [-15, 15], Q4: [-15, 15], Q5: [-15, 15], Q6: [-15, 15]}
  objectives: {size: MINIMIZE}
formulas: {size: size_x + size_y}
budget: 120
settle: 0.05
