name: ion-section-1
machine: ion-line
vocs:
  variables: {
    S1_X1: [-100, 100], S1_Y1: [-100, 100], S1_Q1: [400, 1000], S1_Q2: [400, 1000],
    S1_Q3: [400, 1000], S1_Q4: [400, 1000]}
  objectives: {rate1_net: MAXIMIZE}
formulas: {transmission: rate1_net / rate0_net}
background:
  rate0: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
  rate1: {half_lives: [1.8, 14.5], shutter: shutter, closed: 2000}
budget: 90
settle: 0.2  # 10 s on the line's clock
