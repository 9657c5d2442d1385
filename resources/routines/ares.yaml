# Put a beam of a given size on a given spot of the screen. The targets are in µm.
name: ares
machine: ares
vocs:
  variables: {Q1: [-30, 30], Q2: [-30, 30], CV: [-6.18, 6.18], Q3: [-30, 30], CH: [-6.18, 6.18]}
  objectives: {error: MINIMIZE}
  constants: {target_mu_x: -800, target_sigma_x: 100, target_mu_y: 900, target_sigma_y: 100}
formulas:
  error: >-
    (abs(mu_x - target_mu_x) + abs(sigma_x - target_sigma_x)
    + abs(mu_y - target_mu_y) + abs(sigma_y - target_sigma_y)) / 4
generator: {name: twin}
budget: 15
settle: 0.05
