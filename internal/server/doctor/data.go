package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxEnvironments bounds those that are listed, as gitfs has one for each branch.
const maxEnvironments = 5

// JobCache reads the newest jobs of the master's job cache.
func JobCache(ctx context.Context, m *config.Master, salt jobcache.Salt) (r Result) {
	report, err := jobcache.Check(ctx, m, salt)
	var names []string
	for _, store := range report.Stores {
		names = append(names, store.Name)
		if store.Indirect != nil && !m.Remote {
			r.warn("Nothing, if the history fills quickly enough. "+
				"saltgate's page on returners says which stores it reads directly, and what each needs.",
				"%s is read through the master, which is slow, as %v", store.Name, store.Indirect)
		}
	}
	switch {
	case errors.Is(err, api.MasterUnavailable):
		return Skip("it is read through the master, which does not answer")
	case err != nil:
		const mend = "Start the store, and check master_job_cache, ext_job_cache and the returner's settings. " +
			"For local_cache and salt_cache, run saltgate as the master's user."
		r.fail(unlessDenied(err, mend), "the job cache cannot be read: %v", err)
	case report.Skipped > 0:
		r.warn("Nothing: they are left out of the history, and go when the master expires them.",
			"%d records of the job cache cannot be decoded", report.Skipped)
	}
	for _, loss := range report.Losses {
		r.warn("Jobs that run while saltgate is up are not affected. For the others, use job_cache: True, "+
			"runner_returns: True and local_cache, alone or in multi_returner.",
			"the job cache loses: %s", loss)
	}
	return r.orOK("%s can be read; jobs listed: %d", strings.Join(names, " and "), report.Jobs)
}

var saltBackends = []string{"roots", "gitfs", "minionfs", "s3fs", "hgfs", "svnfs", "azurefs"}

// Files checks fileserver_backend, and lists the first environments.
func Files(ctx context.Context, m *config.Master, server *files.Server) (r Result) {
	backends := value.Strings(m.Opts.Get("fileserver_backend"))
	offered, err := server.Environments(ctx)
	var envs, offering []string
	for _, env := range offered {
		envs = append(envs, env.Saltenv)
		offering = append(offering, env.Backends...)
	}
	for _, name := range backends {
		switch {
		case !slices.Contains(saltBackends, name) && notSynced(m, "fileserver", name):
			r.warn(mendModule("_fileserver", saltBackends),
				"the backend %q is neither Salt's own nor synced to the master", name)
		// salt-api does not say which backend offers an environment, and the extension's holds no files.
		case err == nil && !m.Remote && name != "saltgate" && !slices.Contains(offering, name):
			r.warn("Check its settings and the libraries that it needs, restart salt-master, "+
				"run salt-run fileserver.update, and see the master's log.",
				"the backend %s offers no environment", name)
		}
	}
	if value.Truthy(m.Opts.Get("gitfs_remotes")) && !slices.Contains(backends, "gitfs") {
		r.warn("Add gitfs to fileserver_backend"+restartMaster, "gitfs_remotes is set, and has no effect")
	}
	if i := slices.Index(envs, files.DefaultEnv); i > 0 {
		envs[0], envs[i] = envs[i], envs[0]
	}
	if err == nil && len(envs) == 0 {
		r.warn("Check file_roots and gitfs_remotes, and run salt-run fileserver.update.",
			"the file server has no environment")
	}
	envs = slices.DeleteFunc(envs, func(env string) bool { return env == "__env__" })
	listed := envs[:min(len(envs), maxEnvironments)]
	for i := 0; i < len(listed) && err == nil; i++ {
		err = r.checkEnvironment(ctx, server, listed[i])
	}
	if errors.Is(err, api.MasterUnavailable) {
		return append(r, Skip("files are listed by the master, which does not answer")...)
	} else if err != nil {
		const mend = "Check that saltgate's user may read file_roots and the master's cache, and see the master's log."
		r.fail(unlessDenied(err, mend), "files cannot be listed: %v", err)
	}
	return r.orOK("%s: every file of %s has its size, time and ETag",
		strings.Join(backends, ", "), strings.Join(listed, ", "))
}

func (r *Result) checkEnvironment(ctx context.Context, server *files.Server, env string) error {
	manifest, err := server.Manifest(ctx, env)
	if err != nil {
		return err
	}
	for _, warning := range manifest.Root.Warnings {
		if cause, advice, advises := strings.Cut(warning, ": run `"); advises {
			cause, _, _ = strings.Cut(cause, " (") // The master's own error differs each time.
			r.warn("On the master, run `"+advice+".", "%s", cause)
		} else {
			r.warn("Do what it says, or else let saltgate's user read that path, or rename it.", "in %s, %s", env, warning)
		}
	}
	if manifest.Root.Size == 0 && len(manifest.Root.Warnings) == 0 {
		r.warn("Check that its folders in file_roots exist, and hold the states.", "the environment %s has no file", env)
	}
	return nil
}
