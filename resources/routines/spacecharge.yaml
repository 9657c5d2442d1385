name: spacecharge
machine: spacecharge
vocs:
  variables: {Q1: [-25, 25], Q2: [-25, 25], Q3: [-25, 25]}
  objectives: {size: MINIMIZE}
  constraints: {transmission: [GREATER_THAN, 80]}
formulas: {size: size_x + size_y}
budget: 60
settle: 0.05
