"""The onboard camera: a ray caster over the shapes that contact uses."""
