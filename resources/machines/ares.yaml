# The experimental area of the ARES electron linac at DESY: three quadrupoles and two correctors
# before a screen. Geometry as in Kaiser et al., Sci. Rep. 2024, doi 10.1038/s41598-024-66263-y.
name: ares
backend: simulator
knobs:
  Q1: {channel: "ARES:Q1:SET", readback: "ARES:Q1:GET", limits: [-30, 30], tolerance: 0.002, max_step: 15, unit: 1/m²}
  Q2: {channel: "ARES:Q2:SET", readback: "ARES:Q2:GET", limits: [-30, 30], tolerance: 0.002, max_step: 15, unit: 1/m²}
  CV: {channel: "ARES:CV:SET", readback: "ARES:CV:GET", limits: [-6.18, 6.18], tolerance: 0.001, max_step: 3, unit: mrad}
  Q3: {channel: "ARES:Q3:SET", readback: "ARES:Q3:GET", limits: [-30, 30], tolerance: 0.002, max_step: 15, unit: 1/m²}
  CH: {channel: "ARES:CH:SET", readback: "ARES:CH:GET", limits: [-6.18, 6.18], tolerance: 0.001, max_step: 3, unit: mrad}
readings:
  mu_x: {channel: "ARES:SCREEN:X", unit: µm}
  sigma_x: {channel: "ARES:SCREEN:XRMS", unit: µm}
  mu_y: {channel: "ARES:SCREEN:Y", unit: µm}
  sigma_y: {channel: "ARES:SCREEN:YRMS", unit: µm}
permits:
  beam_on: {channel: "ARES:BEAM:OK", above: 0.5}
model:
  lattice: ares.json
  beam: {species: electron, energy: 1.2e+8, sigma_x: 2.5e-4, sigma_px: 2.5e-5, sigma_y: 2.5e-4, sigma_py: 2.5e-5}
  knobs:
    Q1: {element: Q1, attribute: k1}
    Q2: {element: Q2, attribute: k1}
    CV: {element: CV, attribute: angle, scale: 1.0e-3}
    Q3: {element: Q3, attribute: k1}
    CH: {element: CH, attribute: angle, scale: 1.0e-3}
  readings:
    mu_x: {element: SCREEN, quantity: mu_x, scale: 1.0e+6}
    sigma_x: {element: SCREEN, quantity: sigma_x, scale: 1.0e+6}
    mu_y: {element: SCREEN, quantity: mu_y, scale: 1.0e+6}
    sigma_y: {element: SCREEN, quantity: sigma_y, scale: 1.0e+6}
simulator:  # what the twin has to find out: it is never shown this block
  noise: 0.005
  settling_time: 0.01
  beam: {mu_x: 6.0e-4, mu_px: -4.0e-5, mu_y: -3.5e-4, mu_py: 7.0e-5, sigma_x: 3.8e-4, sigma_px: 3.0e-5, sigma_y: 1.4e-4, sigma_py: 1.5e-5}
  misalignments: {Q1: [2.5e-4, -1.0e-4], Q2: [-3.0e-4, 2.0e-4], Q3: [1.0e-4, 3.5e-4], SCREEN: [-2.0e-4, 1.5e-4]}
  scales: {Q2: 1.04, CH: 0.97}
