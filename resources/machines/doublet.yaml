# Two quadrupoles focus 150 MeV protons on a screen. Eight RF cavities and a laser run beside them.
name: doublet
backend: simulator
knobs:
  Q1: {channel: "DOUBLET:Q1:SET", readback: "DOUBLET:Q1:GET", limits: [-15, 15], tolerance: 0.01, max_step: 10, unit: 1/m²}
  Q2: {channel: "DOUBLET:Q2:SET", readback: "DOUBLET:Q2:GET", limits: [-15, 15], tolerance: 0.01, max_step: 10, unit: 1/m²}
readings:
  size_x: {channel: "DOUBLET:SCREEN:XRMS", unit: mm}
  size_y: {channel: "DOUBLET:SCREEN:YRMS", unit: mm}
permits:
  beam_on: {channel: "DOUBLET:BEAM:OK", above: 0.5}
waveforms:
  cavity1: {channel: "RF:C1:IQ", signals: [I, Q], samples: 256, pulse_id: true, rate: 1000}
  cavity2: {channel: "RF:C2:IQ", signals: [I, Q], samples: 256, pulse_id: true, rate: 1000}
  cavity3: {channel: "RF:C3:IQ", signals: [I, Q], samples: 256, pulse_id: true, rate: 1000}
  cavity4: {channel: "RF:C4:IQ", signals: [I, Q], samples: 256, pulse_id: true, rate: 1000}
  cavity5: {channel: "RF:C5:IQ", signals: [I, Q], samples: 256, pulse_id: true, rate: 1000}
  cavity6: {channel: "RF:C6:IQ", signals: [I, Q], samples: 256, pulse_id: true, rate: 1000}
  cavity7: {channel: "RF:C7:IQ", signals: [I, Q], samples: 256, pulse_id: true, rate: 1000}
  cavity8: {channel: "RF:C8:IQ", signals: [I, Q], samples: 256, pulse_id: true, rate: 1000}
  laser: {channel: "LASER:PROFILE", kind: profile, signals: [intensity], samples: 1024, sample_period: 1.0e-13, rate: 2}
model:
  lattice: doublet.json
  beam: {species: proton, energy: 1.0883e+9, beta_x: 0.3, beta_y: 0.3, emittance_x: 1.0e-6, emittance_y: 1.0e-6}
  knobs:
    Q1: {element: Q1, attribute: k1}
    Q2: {element: Q2, attribute: k1}
  readings:
    size_x: {element: SCREEN, quantity: sigma_x, scale: 1000}
    size_y: {element: SCREEN, quantity: sigma_y, scale: 1000}
simulator: {noise: 0.04, settling_time: 0.01, drift: 0.001}
