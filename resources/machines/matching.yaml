# Six quadrupoles focus 150 MeV protons on a screen.
name: matching
backend: simulator
knobs:
  Q1: {channel: "MATCHING:Q1:SET", readback: "MATCHING:Q1:GET", limits: [-15, 15], tolerance: 0.01, max_step: 10, unit: 1/m²}
  Q2: {channel: "MATCHING:Q2:SET", readback: "MATCHING:Q2:GET", limits: [-15, 15], tolerance: 0.01, max_step: 10, unit: 1/m²}
  Q3: {channel: "MATCHING:Q3:SET", readback: "MATCHING:Q3:GET", limits: [-15, 15], tolerance: 0.01, max_step: 10, unit: 1/m²}
  Q4: {channel: "MATCHING:Q4:SET", readback: "MATCHING:Q4:GET", limits: [-15, 15], tolerance: 0.01, max_step: 10, unit: 1/m²}
  Q5: {channel: "MATCHING:Q5:SET", readback: "MATCHING:Q5:GET", limits: [-15, 15], tolerance: 0.01, max_step: 10, unit: 1/m²}
  Q6: {channel: "MATCHING:Q6:SET", readback: "MATCHING:Q6:GET", limits: [-15, 15], tolerance: 0.01, max_step: 10, unit: 1/m²}
readings:
  size_x: {channel: "MATCHING:SCREEN:XRMS", unit: mm}
  size_y: {channel: "MATCHING:SCREEN:YRMS", unit: mm}
permits:
  beam_on: {channel: "MATCHING:BEAM:OK", above: 0.5}
model:
  lattice: matching.json
  beam: {species: proton, energy: 1.0883e+9, beta_x: 0.3, beta_y: 0.3, emittance_x: 1.0e-6, emittance_y: 1.0e-6}
  knobs:
    Q1: {element: Q1, attribute: k1}
    Q2: {element: Q2, attribute: k1}
    Q3: {element: Q3, attribute: k1}
    Q4: {element: Q4, attribute: k1}
    Q5: {element: Q5, attribute: k1}
    Q6: {element: Q6, attribute: k1}
  readings:
    size_x: {element: SCREEN, quantity: sigma_x, scale: 1000}
    size_y: {element: SCREEN, quantity: sigma_y, scale: 1000}
simulator: {noise: 0.04, settling_time: 0.01, drift: 0.001}
