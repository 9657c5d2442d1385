# A low-energy line for radioactive ions: five sections of electrostatic quadrupoles and
# steerers, a fixed separator, and a β-decay counter behind each section's last slit.
name: ion-line
backend: simulator
knobs:
  shutter: {channel: "ION:SHUTTER", limits: [0, 2000], unit: V}
  S1_X1: {channel: "ION:S1_X1", limits: [-150, 150], unit: V}
  S1_Y1: {channel: "ION:S1_Y1", limits: [-150, 150], unit: V}
  S1_Q1: {channel: "ION:S1_Q1", limits: [0, 1500], unit: V}
  S1_Q2: {channel: "ION:S1_Q2", limits: [0, 1500], unit: V}
  S1_Q3: {channel: "ION:S1_Q3", limits: [0, 1500], unit: V}
  S1_Q4: {channel: "ION:S1_Q4", limits: [0, 1500], unit: V}
  S2_X1: {channel: "ION:S2_X1", limits: [-150, 150], unit: V}
  S2_Y1: {channel: "ION:S2_Y1", limits: [-150, 150], unit: V}
  S2_Q1: {channel: "ION:S2_Q1", limits: [0, 1500], unit: V}
  S2_Q2: {channel: "ION:S2_Q2", limits: [0, 1500], unit: V}
  S2_Q3: {channel: "ION:S2_Q3", limits: [0, 1500], unit: V}
  S2_Q4: {channel: "ION:S2_Q4", limits: [0, 1500], unit: V}
  S2_Q5: {channel: "ION:S2_Q5", limits: [0, 1500], unit: V}
  S2_Q6: {channel: "ION:S2_Q6", limits: [0, 1500], unit: V}
  S3_X1: {channel: "ION:S3_X1", limits: [-150, 150], unit: V}
  S3_Y1: {channel: "ION:S3_Y1", limits: [-150, 150], unit: V}
  S3_Q1: {channel: "ION:S3_Q1", limits: [0, 1500], unit: V}
  S3_Q2: {channel: "ION:S3_Q2", limits: [0, 1500], unit: V}
  S3_Q3: {channel: "ION:S3_Q3", limits: [0, 1500], unit: V}
  S3_X2: {channel: "ION:S3_X2", limits: [-150, 150], unit: V}
  S3_Y2: {channel: "ION:S3_Y2", limits: [-150, 150], unit: V}
  S3_Q4: {channel: "ION:S3_Q4", limits: [0, 1500], unit: V}
  S3_Q5: {channel: "ION:S3_Q5", limits: [0, 1500], unit: V}
  S3_Q6: {channel: "ION:S3_Q6", limits: [0, 1500], unit: V}
  S4_X1: {channel: "ION:S4_X1", limits: [-150, 150], unit: V}
  S4_Y1: {channel: "ION:S4_Y1", limits: [-150, 150], unit: V}
  S4_Q1: {channel: "ION:S4_Q1", limits: [0, 1500], unit: V}
  S4_Q2: {channel: "ION:S4_Q2", limits: [0, 1500], unit: V}
  S4_Q3: {channel: "ION:S4_Q3", limits: [0, 1500], unit: V}
  S4_Q4: {channel: "ION:S4_Q4", limits: [0, 1500], unit: V}
  S4_X2: {channel: "ION:S4_X2", limits: [-150, 150], unit: V}
  S4_Y2: {channel: "ION:S4_Y2", limits: [-150, 150], unit: V}
  S4_Q5: {channel: "ION:S4_Q5", limits: [0, 1500], unit: V}
  S4_Q6: {channel: "ION:S4_Q6", limits: [0, 1500], unit: V}
  S4_Q7: {channel: "ION:S4_Q7", limits: [0, 1500], unit: V}
  S4_Q8: {channel: "ION:S4_Q8", limits: [0, 1500], unit: V}
  S5_X1: {channel: "ION:S5_X1", limits: [-150, 150], unit: V}
  S5_Y1: {channel: "ION:S5_Y1", limits: [-150, 150], unit: V}
  S5_Q1: {channel: "ION:S5_Q1", limits: [0, 1500], unit: V}
  S5_Q2: {channel: "ION:S5_Q2", limits: [0, 1500], unit: V}
  S5_Q3: {channel: "ION:S5_Q3", limits: [0, 1500], unit: V}
  S5_Q4: {channel: "ION:S5_Q4", limits: [0, 1500], unit: V}
  S5_Q5: {channel: "ION:S5_Q5", limits: [0, 1500], unit: V}
  S5_X2: {channel: "ION:S5_X2", limits: [-150, 150], unit: V}
  S5_Y2: {channel: "ION:S5_Y2", limits: [-150, 150], unit: V}
  S5_Q6: {channel: "ION:S5_Q6", limits: [0, 1500], unit: V}
  S5_Q7: {channel: "ION:S5_Q7", limits: [0, 1500], unit: V}
  S5_Q8: {channel: "ION:S5_Q8", limits: [0, 1500], unit: V}
  S5_Q9: {channel: "ION:S5_Q9", limits: [0, 1500], unit: V}
  S5_Q10: {channel: "ION:S5_Q10", limits: [0, 1500], unit: V}
  S5_Q11: {channel: "ION:S5_Q11", limits: [0, 1500], unit: V}
readings:
  rate0: {channel: "ION:COUNTER0", unit: 1/s}
  rate1: {channel: "ION:COUNTER1", unit: 1/s}
  rate2: {channel: "ION:COUNTER2", unit: 1/s}
  rate3: {channel: "ION:COUNTER3", unit: 1/s}
  rate4: {channel: "ION:COUNTER4", unit: 1/s}
  rate5: {channel: "ION:COUNTER5", unit: 1/s}
permits:
  beam_on: {channel: "ION:BEAM:OK", above: 0.5}
model:
  lattice: ion-line.json
  # Protons stand in for the ions: the scales below give each electrode's strength.
  beam: {species: proton, energy: 1.0883e+9, beta_x: 1.0, beta_y: 1.0, emittance_x: 3.5e-6, emittance_y: 3.5e-6}
  knobs:
    shutter: {element: SHUTTER, attribute: angle, scale: 1.0e-4}
    S1_X1: {element: S1_X1, attribute: angle, scale: 1.0e-4}
    S1_Y1: {element: S1_Y1, attribute: angle, scale: 1.0e-4}
    S1_Q1: {element: S1_Q1, attribute: k1, scale: 0.02}
    S1_Q2: {element: S1_Q2, attribute: k1, scale: -0.02}
    S1_Q3: {element: S1_Q3, attribute: k1, scale: 0.02}
    S1_Q4: {element: S1_Q4, attribute: k1, scale: -0.02}
    S2_X1: {element: S2_X1, attribute: angle, scale: 1.0e-4}
    S2_Y1: {element: S2_Y1, attribute: angle, scale: 1.0e-4}
    S2_Q1: {element: S2_Q1, attribute: k1, scale: 0.02}
    S2_Q2: {element: S2_Q2, attribute: k1, scale: -0.02}
    S2_Q3: {element: S2_Q3, attribute: k1, scale: 0.02}
    S2_Q4: {element: S2_Q4, attribute: k1, scale: -0.02}
    S2_Q5: {element: S2_Q5, attribute: k1, scale: 0.02}
    S2_Q6: {element: S2_Q6, attribute: k1, scale: -0.02}
    S3_X1: {element: S3_X1, attribute: angle, scale: 1.0e-4}
    S3_Y1: {element: S3_Y1, attribute: angle, scale: 1.0e-4}
    S3_Q1: {element: S3_Q1, attribute: k1, scale: 0.02}
    S3_Q2: {element: S3_Q2, attribute: k1, scale: -0.02}
    S3_Q3: {element: S3_Q3, attribute: k1, scale: 0.02}
    S3_X2: {element: S3_X2, attribute: angle, scale: 1.0e-4}
    S3_Y2: {element: S3_Y2, attribute: angle, scale: 1.0e-4}
    S3_Q4: {element: S3_Q4, attribute: k1, scale: -0.02}
    S3_Q5: {element: S3_Q5, attribute: k1, scale: 0.02}
    S3_Q6: {element: S3_Q6, attribute: k1, scale: -0.02}
    S4_X1: {element: S4_X1, attribute: angle, scale: 1.0e-4}
    S4_Y1: {element: S4_Y1, attribute: angle, scale: 1.0e-4}
    S4_Q1: {element: S4_Q1, attribute: k1, scale: 0.02}
    S4_Q2: {element: S4_Q2, attribute: k1, scale: -0.02}
    S4_Q3: {element: S4_Q3, attribute: k1, scale: 0.02}
    S4_Q4: {element: S4_Q4, attribute: k1, scale: -0.02}
    S4_X2: {element: S4_X2, attribute: angle, scale: 1.0e-4}
    S4_Y2: {element: S4_Y2, attribute: angle, scale: 1.0e-4}
    S4_Q5: {element: S4_Q5, attribute: k1, scale: 0.02}
    S4_Q6: {element: S4_Q6, attribute: k1, scale: -0.02}
    S4_Q7: {element: S4_Q7, attribute: k1, scale: 0.02}
    S4_Q8: {element: S4_Q8, attribute: k1, scale: -0.02}
    S5_X1: {element: S5_X1, attribute: angle, scale: 1.0e-4}
    S5_Y1: {element: S5_Y1, attribute: angle, scale: 1.0e-4}
    S5_Q1: {element: S5_Q1, attribute: k1, scale: 0.02}
    S5_Q2: {element: S5_Q2, attribute: k1, scale: -0.02}
    S5_Q3: {element: S5_Q3, attribute: k1, scale: 0.02}
    S5_Q4: {element: S5_Q4, attribute: k1, scale: -0.02}
    S5_Q5: {element: S5_Q5, attribute: k1, scale: 0.02}
    S5_X2: {element: S5_X2, attribute: angle, scale: 1.0e-4}
    S5_Y2: {element: S5_Y2, attribute: angle, scale: 1.0e-4}
    S5_Q6: {element: S5_Q6, attribute: k1, scale: -0.02}
    S5_Q7: {element: S5_Q7, attribute: k1, scale: 0.02}
    S5_Q8: {element: S5_Q8, attribute: k1, scale: -0.02}
    S5_Q9: {element: S5_Q9, attribute: k1, scale: 0.02}
    S5_Q10: {element: S5_Q10, attribute: k1, scale: -0.02}
    S5_Q11: {element: S5_Q11, attribute: k1, scale: 0.02}
  readings:
    rate0: {element: GATE, quantity: transmission, scale: 5000}
    rate1: {element: S1_SLIT2, quantity: transmission, scale: 5000}
    rate2: {element: S2_SLIT2, quantity: transmission, scale: 5000}
    rate3: {element: S3_SLIT2, quantity: transmission, scale: 5000}
    rate4: {element: S4_SLIT2, quantity: transmission, scale: 5000}
    rate5: {element: S5_SLIT2, quantity: transmission, scale: 5000}
simulator:
  settling_time: 0
  clock_speed: 50
  counters:  # caesium-143, which decays to barium-143
    rate0: {half_lives: [1.8, 14.5], dark_rate: 3}
    rate1: {half_lives: [1.8, 14.5], dark_rate: 3}
    rate2: {half_lives: [1.8, 14.5], dark_rate: 3}
    rate3: {half_lives: [1.8, 14.5], dark_rate: 3}
    rate4: {half_lives: [1.8, 14.5], dark_rate: 3}
    rate5: {half_lives: [1.8, 14.5], dark_rate: 3}
  offsets:  # how far the electrodes have drifted since the good tune was stored
    S1_X1: 5
    S1_Y1: -6
    S1_Q1: 61
    S1_Q2: 10
    S1_Q3: -51
    S1_Q4: 34
    S2_X1: 55
    S2_Y1: 40
    S2_Q1: -67
    S2_Q2: -120
    S2_Q3: -59
    S2_Q4: 4
    S2_Q5: -221
    S2_Q6: -21
    S3_X1: -52
    S3_Y1: -31
    S3_Q1: -52
    S3_Q2: -30
    S3_Q3: 39
    S3_X2: 44
    S3_Y2: -5
    S3_Q4: 130
    S3_Q5: -63
    S3_Q6: 33
    S4_X1: 38
    S4_Y1: 4
    S4_Q1: -71
    S4_Q2: -88
    S4_Q3: -43
    S4_Q4: 21
    S4_X2: -42
    S4_Y2: -9
    S4_Q5: -15
    S4_Q6: 51
    S4_Q7: 20
    S4_Q8: 34
    S5_X1: -27
    S5_Y1: -5
    S5_Q1: 74
    S5_Q2: 142
    S5_Q3: -120
    S5_Q4: 144
    S5_Q5: 128
    S5_X2: 33
    S5_Y2: 11
    S5_Q6: -30
    S5_Q7: 139
    S5_Q8: 186
    S5_Q9: 171
    S5_Q10: 125
    S5_Q11: 34
