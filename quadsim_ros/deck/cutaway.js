// Cuts a round window through the obstacles that stand between the camera and the followed vehicle.
// FOCUS names a node at the vehicle, with a child one reach away; OBSTACLES names their parent.
// The window is a set of clipping planes: what lies behind all of them is not drawn.
if (!window.cutaway) {
  const SIDES = 28;
  const WIDTH = 0.27; // of the window, as the tangent of half its angle
  const planes = Array.from({ length: SIDES + 2 }, () => ({}));
  window.cutaway = true;

  const place = (plane, normal, point) => {
    plane.normal = normal.normalize();
    plane.constant = -normal.dot(point);
  };

  const aim = (camera, focus, rim) => {
    const at = (node) => node.getWorldPosition(camera.position.clone());
    const [eye, centre] = [at(camera), at(focus)];
    const reach = at(rim).distanceTo(centre);
    const ahead = centre.clone().sub(eye).normalize();
    const up = ahead.clone().set(0, 0, 1).transformDirection(focus.matrixWorld);
    const across = ahead.clone().set(1, 0, 0).transformDirection(camera.matrixWorld);
    across.projectOnPlane(ahead).normalize();
    const width = Math.max(WIDTH, (1.5 * reach) / eye.distanceTo(centre));
    for (let side = 0; side < SIDES; side++) {
      const outward = across.clone().applyAxisAngle(ahead, (2 * Math.PI * side) / SIDES);
      place(planes[side], outward.addScaledVector(ahead, -width), eye);
    }
    place(planes[SIDES], ahead.clone(), centre.clone().addScaledVector(ahead, -reach));
    // What the vehicle stands on stays whole.
    const away = up.multiplyScalar(up.dot(ahead) < 0 ? -1 : 1);
    place(planes[SIDES + 1], away, centre);
  };

  const beforeRender = (renderer, scene, camera) => {
    const nodes = window.__viserMutable.nodeRefFromName;
    const [focus, rim] = [nodes[FOCUS], nodes[`${FOCUS}/rim`]];
    if (!(focus && rim && nodes[OBSTACLES])) return;
    renderer.localClippingEnabled = true;
    if (focus.visible) aim(camera, focus, rim);
    nodes[OBSTACLES].traverse(({ material }) => {
      if (!material) return;
      // A floor at z = 0 covers the ground, and a picture covers the wall that it lies in.
      material.polygonOffset = true;
      material.polygonOffsetFactor = material.polygonOffsetUnits = material.map ? -2 : -1;
      material.clipIntersection = true;
      material.clippingPlanes = focus.visible ? planes : null;
    });
  };

  const attach = () => {
    const scene = window.__viserMutable?.scene;
    if (scene) scene.onBeforeRender = beforeRender;
    else setTimeout(attach, 100);
  };
  attach();
}
