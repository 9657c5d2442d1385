# A triplet carries a 250 pC, 6 MeV electron bunch through a round collimator of 4 mm radius.
# Every shot tracks 20,000 particles with space charge, so this is where a surrogate pays.
name: spacecharge
backend: simulator
timeout: 15
knobs:
  Q1: {channel: "SPACECHARGE:Q1:SET", limits: [-25, 25], unit: 1/m²}
  Q2: {channel: "SPACECHARGE:Q2:SET", limits: [-25, 25], unit: 1/m²}
  Q3: {channel: "SPACECHARGE:Q3:SET", limits: [-25, 25], unit: 1/m²}
readings:
  size_x: {channel: "SPACECHARGE:SCREEN:XRMS", unit: mm}
  size_y: {channel: "SPACECHARGE:SCREEN:YRMS", unit: mm}
  transmission: {channel: "SPACECHARGE:TRANSMISSION", unit: "%"}
permits:
  beam_on: {channel: "SPACECHARGE:BEAM:OK", above: 0.5}
model:
  lattice: spacecharge.json
  particles: 20000
  beam:
    species: electron
    energy: 6.0e+6
    total_charge: 2.5e-10
    sigma_x: 8.0e-4
    sigma_px: 1.0e-4
    sigma_y: 8.0e-4
    sigma_py: 1.0e-4
    sigma_tau: 1.0e-3
    sigma_p: 1.0e-3
  knobs:
    Q1: {element: Q1, attribute: k1}
    Q2: {element: Q2, attribute: k1}
    Q3: {element: Q3, attribute: k1}
  readings:
    size_x: {element: SCREEN, quantity: sigma_x, scale: 1000}
    size_y: {element: SCREEN, quantity: sigma_y, scale: 1000}
    transmission: {element: SCREEN, quantity: transmission, scale: 100}
simulator: {noise: 0.01, settling_time: 0}
