// Runs three.js's renderer against a stand-in for WebGL. The script that follows this one calls `capture`.
import * as T from 'three';

const recorded = [];
export default recorded;

const submitted = [];
const parameters = { VERSION: 'WebGL 2.0', SCISSOR_BOX: [0, 0, 1, 1], VIEWPORT: [0, 0, 1, 1] };
const calls = {
  shaderSource: (_, text) => submitted.push(text),
  getParameter: (name) => parameters[name] ?? 64,
  getShaderPrecisionFormat: () => ({ precision: 23 }),
  getSupportedExtensions: () => [],
  getExtension: () => null,
};
// A constant stands for its own name, and any other call gives an empty object.
const context = new Proxy({}, { get: (_, key) => calls[key] ?? (/^[A-Z]/.test(key) ? key : () => ({})) });
const canvas = { width: 1, height: 1, style: {}, addEventListener() {}, setAttribute() {} };

// Records the material's shaders for `stages`, in a scene with `lights` lights of each kind.
function capture(name, material, { lights = 0, shadows = false, area = false, kind = 'Mesh', stages = ['frag'] } = {}) {
  const renderer = new T.WebGLRenderer({ canvas, context });
  renderer.shadowMap.enabled = shadows;
  renderer.toneMapping = lights ? T.ACESFilmicToneMapping : T.NoToneMapping;

  const scene = new T.Scene();
  for (let count = 0; count < lights; count++) {
    for (const Light of [T.DirectionalLight, T.PointLight, T.SpotLight]) {
      scene.add(Object.assign(new Light(), { castShadow: shadows }));
    }
  }
  if (lights) {
    scene.add(new T.HemisphereLight());
    scene.fog = new T.FogExp2();
  }
  if (area) scene.add(new T.RectAreaLight());

  const geometry = new T.BoxGeometry();
  if (kind === 'SkinnedMesh') {
    geometry.setAttribute('tangent', new T.Float32BufferAttribute([0, 0, 0, 0], 4));
    for (const key of ['position', 'normal']) geometry.morphAttributes[key] = Array(4).fill(geometry.attributes[key]);
  }
  scene.add(kind === 'Sprite' ? new T.Sprite(material) : new T[kind](geometry, material, 1));

  renderer.compile(scene, new T.PerspectiveCamera());
  const [vert, frag] = submitted.slice(-2);
  for (const stage of stages) recorded.push({ name, vertex: stage === 'vert', text: { vert, frag }[stage] });
}
