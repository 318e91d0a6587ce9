// Follows three_recorder.mjs: three.js's materials, and effects from its add-ons.
const both = { stages: ['vert', 'frag'] };
const vertex = { stages: ['vert'] };
const textures = (names) => Object.fromEntries(names.split(' ').map((name) => [name, new T.Texture()]));
const envMap = Object.assign(new T.Texture({ height: 256 }), { mapping: T.CubeUVReflectionMapping });
const pbr = () => ({ envMap, ...textures('map normalMap roughnessMap metalnessMap aoMap emissiveMap') });
const standard = () => new T.MeshStandardMaterial(pbr());
const physical = (more) => new T.MeshPhysicalMaterial({ ...pbr(), ...more });

capture('basic', new T.MeshBasicMaterial(textures('map')), both);
capture('lambert', new T.MeshLambertMaterial(textures('map')), { lights: 1 });
capture('phong', new T.MeshPhongMaterial(textures('map bumpMap specularMap')), { lights: 2, shadows: true, ...both });
capture('toon', new T.MeshToonMaterial(textures('map gradientMap')), { lights: 1 });
capture('matcap', new T.MeshMatcapMaterial(textures('matcap normalMap')));
capture('depth', new T.MeshDepthMaterial({ alphaHash: true, ...textures('map displacementMap') }), both);
capture('points', new T.PointsMaterial(textures('map')), { kind: 'Points', ...vertex });
capture('sprite', new T.SpriteMaterial(textures('map')), { kind: 'Sprite', ...vertex });
capture('standard', standard(), { lights: 1, ...both });
capture('standard_shadows', standard(), { lights: 3, shadows: true });
capture('standard_area_light', standard(), { area: true });
capture('standard_instanced', standard(), { lights: 1, kind: 'InstancedMesh', ...vertex });
capture('standard_skinned', standard(), { lights: 1, shadows: true, kind: 'SkinnedMesh', ...vertex });

const layers = { clearcoat: 1, sheen: 1, iridescence: 1, anisotropy: 1, transmission: 1 };
for (const layer of Object.keys(layers)) capture(`physical_${layer}`, physical({ [layer]: 1 }), { lights: 1 });
const everything = physical({ ...layers, dispersion: 1, ...textures('clearcoatNormalMap sheenColorMap thicknessMap') });
capture('physical_all', everything, { lights: 2, shadows: true, area: true, ...both });

function effect(name, { defines = {}, vertexShader, fragmentShader }, options) {
  capture(name, new T.ShaderMaterial({ defines, vertexShader, fragmentShader }), options);
}
const addon = async (file, symbol = file) => (await import(`three/addons/shaders/${file}.js`))[symbol];

effect('gtao', await addon('GTAOShader'));
effect('ssao', await addon('SSAOShader'));
effect('sao', await addon('SAOShader'));
effect('ssr', await addon('SSRShader'));
effect('fxaa', await addon('FXAAShader'));
effect('bokeh', await addon('BokehShader'));
effect('bokeh2', { ...(await addon('BokehShader2', 'BokehShader')), defines: { RINGS: 3, SAMPLES: 4 } });
effect('poisson_denoise', await addon('PoissonDenoiseShader'));
effect('halftone', await addon('HalftoneShader'));
effect('frei_chen', await addon('FreiChenShader'));
effect('sobel', await addon('SobelOperatorShader'));
effect('smaa_edges', await addon('SMAAShader', 'SMAAEdgesShader'));
effect('smaa_weights', await addon('SMAAShader', 'SMAAWeightsShader'), both);
effect('volume', await addon('VolumeShader', 'VolumeRenderShader1'), both);
effect('sky', (await import('three/addons/objects/Sky.js')).Sky.SkyShader, both);
